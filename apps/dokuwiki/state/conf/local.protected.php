<?php
// The administration pages cannot change these.
$conf['savedir'] = getenv('WIKI_STATE') . '/data';
$conf['baseurl'] = 'https://wiki.test';
$conf['basedir'] = '/';
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
$conf['sitemap'] = 0;
$conf['subscribers'] = 0;
$conf['notify'] = '';
$conf['registernotify'] = '';
$conf['autopasswd'] = 0;
$conf['phpok'] = 0;
$conf['htmlok'] = 0;
$conf['fetchsize'] = 0;
// Nothing listens there, so a feed or anything else that a page asks for is never fetched.
$conf['proxy'] = ['host' => '127.0.0.1', 'port' => 9, 'user' => '', 'pass' => '', 'ssl' => 0, 'except' => ''];
