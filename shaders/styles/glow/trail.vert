// Draws a particle again where it was in an earlier frame, with the share of its light that a running
// average of the frames would keep. Each sample is stretched back to the one before it.
uniform float exposure;  // of the newest sample
uniform float kept;      // from one frame to the next
uniform float final_size;

void main() {
    int back = gl_VertexID / 6;
    Sample it = recall(back), before = recall(back + 1);
    vec4 tail = are_joined(before, it) ? before.clip : it.clip;
    vec3 total_light = it.color * (exposure * pow(kept, float(back)) * size_factor * size_factor);
    float size = size_factor * mix(final_size, 1.0, it.level) * size_over_life(it.level);
    output_corner(stretch(it.clip, tail, total_light, size), strip_corner());
    if (it.level < 0.0 || !is_in_sight(it.clip, tail)) gl_Position = OUT_OF_SIGHT;
}
