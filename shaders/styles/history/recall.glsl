// Reads the history, for a vertex shader that runs an instance for each particle. It follows history.glsl.
uniform usampler2D history;
uniform int samples;    // those that have been recorded
uniform bool is_aging;  // a level is the life that is left

struct Sample {
    vec4 clip;
    vec3 color;
    float level;  // below 0 if it was hidden
};

Sample recall(int back) {
    uvec4 words = texelFetch(history, history_texel(gl_InstanceID, clamp(back, 0, samples - 1)), 0);
    vec4 bytes = vec4(uvec4(words.w) >> uvec4(0u, 8u, 16u, 24u) & 255u);
    vec4 clip = clip_from_world * vec4(uintBitsToFloat(words.xyz), 1.0);
    return Sample(clip, bytes.rgb * bytes.rgb / 65025.0, (bytes.a - 1.0) / 254.0);
}

// Whether a particle went from one sample to the next in sight, without being born again.
bool are_joined(Sample older, Sample newer) {
    bool is_in_front = min(depth_from_clip(older.clip), depth_from_clip(newer.clip)) > near;
    return is_in_front && min(older.level, newer.level) >= 0.0 && (!is_aging || older.level >= newer.level);
}

// Each sample is drawn as two triangles. This is the corner of their strip that a vertex is at.
int strip_corner() {
    return int[6](0, 1, 2, 2, 1, 3)[gl_VertexID % 6];
}
