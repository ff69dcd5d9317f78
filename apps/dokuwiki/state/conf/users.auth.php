# <?php exit()?>
# These are fictional. The password of each is wiki-Birch-27.
tester:$2y$04$gzkl0p7vaubQKVi5e/GAmuhMZTS13/sFwoNo1pvYK7LvVfyoW1MBe:Test User:test.user@postwren.test:admin,user
colleague:$2y$04$gzkl0p7vaubQKVi5e/GAmuhMZTS13/sFwoNo1pvYK7LvVfyoW1MBe:A colleague:colleague@postwren.test:user
intern:$2y$04$gzkl0p7vaubQKVi5e/GAmuhMZTS13/sFwoNo1pvYK7LvVfyoW1MBe:An intern:intern@postwren.test:user
