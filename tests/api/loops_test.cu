#include "api/loops_test.cpp"
