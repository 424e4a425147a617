#include "yoke/physics/dynamics_stepper.cpp"
