<?php
// Runs before each of DokuWiki's scripts, and points it at this world's own folder.
define('DOKU_CONF', getenv('WIKI_STATE') . '/conf/');
$_SERVER['HTTPS'] = 'on';

// The recipe reads the users here, since their file also holds their passwords.
if ($_SERVER['REQUEST_URI'] === '/firedrill-users') {
    $lines = preg_grep('/^[^#\s]/', file(DOKU_CONF . 'users.auth.php', FILE_IGNORE_NEW_LINES));
    $user = fn ($line) => ['login' => strtok($line, ':'), 'groups' => substr(strrchr($line, ':'), 1)];
    exit(json_encode(array_values(array_map($user, $lines))));
}
