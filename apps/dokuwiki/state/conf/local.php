<?php
$conf['title'] = 'Team wiki';
$conf['useacl'] = 1;
$conf['superuser'] = '@admin';
$conf['useslash'] = 1;
$conf['license'] = '';
$conf['jquerycdn'] = 0;
