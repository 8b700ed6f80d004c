// A compute shader runs one workgroup, and a runtime array is as long as its values.
// PASSES: -O
// CHECK-NOT: OpFunctionCall
// EXECUTE: %given = 10 1 2 3 -> %sums = 11 13 16
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Given { int start; int values[]; } given;
layout(binding = 1) buffer Sums { int values[]; } sums;
shared int partial[4];

int value_at(uint index) { return index < given.values.length() ? given.values[index] : 0; }

void main() {
    uint own = gl_LocalInvocationIndex;
    partial[own] = value_at(own);
    barrier();
    int sum = given.start;
    for (uint index = 0; index <= own; index++) sum += partial[index];
    if (own < given.values.length()) sums.values[own] = sum;
}
