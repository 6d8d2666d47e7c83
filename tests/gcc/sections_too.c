int in_the_next_file __attribute__((section("shared_dram")));
