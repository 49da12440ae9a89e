const char targets[] = TARGETS;
