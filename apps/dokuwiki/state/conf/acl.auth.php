# <?php exit()?>
*	@ALL	0
*	@user	8
team:salaries	@user	0
