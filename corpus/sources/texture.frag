// An image has one colour everywhere. Floats agree within Vulkan's precision, also once they are folded.
// PASSES: -O
// CHECK-NOT: Sqrt
// EXECUTE: %picture = 1 0.5 0 1, %gain = 2 -> %colour = 2.828427 1.414214 0 2.828427
// EXECUTE: -> %colour = 0 0 0 0
#version 450
layout(binding = 0) uniform sampler2D picture;
layout(constant_id = 0) const float gain = 1.0;
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 colour;

void main() {
    float two = 2.0;
    colour = texture(picture, place) * sqrt(two) * gain;
}
