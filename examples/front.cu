#include "front.cpp"
