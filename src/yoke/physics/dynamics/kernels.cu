#include "yoke/physics/dynamics/stepper.cpp"
