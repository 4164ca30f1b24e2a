// Draws a particle as one point, on the texel that takes its newest sample.
flat out uvec4 words;

void main() {
    vec2 texel = vec2(history_texel(gl_VertexID, 0)) + 0.5;
    gl_Position = vec4(2.0 * texel / vec2(history_size) - 1.0, 0.0, 1.0);
    uvec3 color = uvec3(sqrt(clamp(particle_color(), 0.0, 1.0)) * 255.0 + 0.5);
    uint stored_level = level >= 0.0 ? 1u + uint(min(level, 1.0) * 254.0 + 0.5) : 0u;
    words = uvec4(floatBitsToUint(world_position(0.0)), color.r | color.g << 8u | color.b << 16u | stored_level << 24u);
}
