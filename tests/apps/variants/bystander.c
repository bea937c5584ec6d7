/* A library that loads well and serves no malloc. Most of it is ballast that nothing reads. */

const char bystander_ballast[4 << 20] = { 1 };
