// A material shader with six optional features, one for each bit of VARIANT.
#version 450

layout(set = 0, binding = 0) uniform Scene {
    mat4 shadow_matrix;
    vec4 eye;
    vec4 fog;
    vec4 light_position[4];
    vec4 light_colour[4];
    float exposure;
} scene;
layout(set = 1, binding = 0) uniform sampler2D albedo_map;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 colour;

#if VARIANT & 1
layout(set = 1, binding = 1) uniform sampler2D normal_map;
layout(location = 3) in vec4 tangent;

vec3 bend(vec3 n) {
    vec3 t = normalize(tangent.xyz - n * dot(n, tangent.xyz));
    vec3 detail = texture(normal_map, uv).xyz * 2.0 - 1.0;
    return normalize(mat3(t, cross(n, t) * tangent.w, n) * detail);
}
#endif

#if VARIANT & 2
layout(set = 0, binding = 1) uniform sampler2DShadow shadow_map;

float visibility() {
    vec4 clip = scene.shadow_matrix * vec4(position, 1.0);
    vec3 at = clip.xyz / clip.w;
    float sum = 0.0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            sum += texture(shadow_map, at + vec3(x, y, 0) / 1024.0);
    return sum / 9.0;
}
#endif

vec3 shade(int light, vec3 n, vec3 albedo) {
    vec3 to_light = scene.light_position[light].xyz - position;
    float falloff = 1.0 / (1.0 + dot(to_light, to_light));
    vec3 l = normalize(to_light);
    vec3 reflected = albedo * max(dot(n, l), 0.0);
#if VARIANT & 4
    vec3 halfway = normalize(l + normalize(scene.eye.xyz - position));
    float fresnel = 0.04 + 0.96 * pow(1.0 - max(dot(halfway, l), 0.0), 5.0);
    reflected += fresnel * pow(max(dot(n, halfway), 0.0), 48.0);
#endif
    return reflected * scene.light_colour[light].rgb * falloff;
}

void main() {
    vec4 albedo = texture(albedo_map, uv);
#if VARIANT & 8
    if (albedo.a < 0.5)
        discard;
#endif
    vec3 n = normalize(gl_FrontFacing ? normal : -normal);
#if VARIANT & 1
    n = bend(n);
#endif
    vec3 lit = vec3(0.0);
    for (int light = 0; light < 4; light++)
        lit += shade(light, n, albedo.rgb);
#if VARIANT & 2
    lit *= visibility();
#endif
    lit += albedo.rgb * mix(0.02, 0.08, n.y * 0.5 + 0.5);
#if VARIANT & 16
    lit = mix(scene.fog.rgb, lit, exp2(-scene.fog.a * distance(scene.eye.xyz, position)));
#endif
#if VARIANT & 32
    lit *= scene.exposure;
    lit = pow(lit / (1.0 + lit), vec3(1.0 / 2.2));
#endif
    colour = vec4(lit, albedo.a);
}
