int answer(void) {
  volatile int sum = 0;
  for (int i = 0; i < ROUNDS; i++)
    sum += i;
  return sum;
}
