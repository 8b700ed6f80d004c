// One function can be run by itself. What its parameters point to, and private variables, are results too.
// PASSES: --ssa-rewrite
// CHECK: OpPhi
// EXECUTE: %gcd_i1_i1_(12, 18) -> 6
// EXECUTE: %gcd_i1_i1_(7, 0), %calls = 4 -> 7, %calls = 5, %b = 0
#version 450
layout(location = 0) flat in ivec2 pair;
layout(location = 0) out int divisor;
int calls;

int gcd(int a, int b) {
    calls++;
    int larger = a;
    while (b > 0) {
        int rest = larger % b;
        larger = b;
        b = rest;
    }
    return larger;
}

void main() {
    calls = 0;
    divisor = gcd(pair.x & 255, pair.y & 255) + calls;
}
