// What glass and metal reflect where no surface style supplies a sky: a dim room with two tall
// windows and the sun.
vec3 studio(vec3 direction, vec3 to_sun) {
    float around = atan(direction.y, direction.x + 1e-9);
    float windows = smoothstep(0.93, 0.96, cos(around + 3.3)) + 0.6 * smoothstep(0.95, 0.98, cos(around - 0.2));
    windows *= smoothstep(-0.5, -0.2, direction.z) * (1.0 - smoothstep(0.6, 0.8, direction.z));
    vec3 room = mix(vec3(0.05, 0.05, 0.06), vec3(0.45, 0.55, 0.75), smoothstep(-0.6, 0.8, direction.z));
    float sun = smoothstep(0.985, 0.998, dot(direction, to_sun));
    return room + vec3(4.0, 4.3, 4.8) * windows + vec3(27.0, 25.0, 22.0) * sun;
}

// Schlick's approximation to the share of light that a surface reflects.
vec3 fresnel(vec3 head_on, float facing) {
    return mix(head_on, vec3(1.0), pow(1.0 - clamp(facing, 0.0, 1.0), 5.0));
}
