// A shader's source is a test too. Its ids are the friendly names.
// PASSES: -O
// CHECK-NOT: OpFunctionCall
// CHECK: OpStore %shade
// EXECUTE: %level = 3, %tint = 1 0.5 0.25 -> %shade = 6 3 1.5 1
// EXECUTE: %level = -1 -> discard
#version 450
layout(location = 0) flat in int level;
layout(location = 1) in vec3 tint;
layout(location = 0) out vec4 shade;

vec3 brighten(vec3 colour, int steps) { return colour * float(steps) * 2.0; }

void main() {
    if (level < 0) discard;
    shade = vec4(brighten(tint, level), 1.0);
}
