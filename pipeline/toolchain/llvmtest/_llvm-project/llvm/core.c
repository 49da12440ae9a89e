const int rounds = 1;
