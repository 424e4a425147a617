#include <iostream>

#include "yoke/core/version.hpp"

int main() { std::cout << "yoke " << yoke::version() << '\n'; }
