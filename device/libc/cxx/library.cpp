// What C++ programs link in place of libc++'s compiled library. It is one unit because reading
// libc++'s headers takes most of its build time. A program keeps only the functions that it calls.
#include "buffers.cpp"
#include "containers.cpp"
#include "input.cpp"
#include "output.cpp"
#include "platform.cpp"
#include "strings.cpp"
