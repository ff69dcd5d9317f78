<?php
// The first two reach the internet, and the third writes to the installed template.
$plugins['extension'] = 0;
$plugins['popularity'] = 0;
$plugins['styling'] = 0;
