// One corner of a sprite.
in uint identity;
uniform vec2 frames;     // columns and rows in the atlas
uniform float cycles;    // plays of the frames in a life; 0 picks one frame at random
uniform vec2 half_size;  // metres
uniform float final_size;
uniform vec3 turns;      // radians: every sprite's angle, its spread, and the most spin in a life
uniform float streak;
uniform vec3 camera_right, camera_up;
uniform float brightness;
uniform float opacity;

flat out vec4 tone;        // what multiplies the picture
flat out float softness;   // metres over which it fades out in front of a surface
flat out float next_share;
out vec4 places;           // in the atlas, for this frame and the next
out float depth;

// A number from 0 to 1 that belongs to this particle. The mixer is that of kernels/gpu/random.cl.
float random(uint which) {
    uint x = 4u * identity + which;
    x = (x ^ (x >> 16u)) * 0x7feb352du;
    x = (x ^ (x >> 15u)) * 0x846ca68bu;
    return float((x ^ (x >> 16u)) >> 8u) / 16777216.0;
}

// Frames run in rows from the top left, like text.
vec2 in_atlas(float frame, vec2 corner) {
    float row = floor((frame + 0.5) / frames.x);
    return (vec2(frame - row * frames.x, row) + 0.5 + 0.5 * vec2(corner.x, -corner.y)) / frames;
}

void main() {
    float age = 1.0 - clamp(level, 0.0, 1.0);
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
    vec2 size = half_size * mix(1.0, final_size, age) * size_over_life(level);
    vec2 offset = corner * size;
#ifdef ALONG_VELOCITY
    vec2 motion = vec2(dot(velocity, camera_right), dot(velocity, camera_up));
    float angle = turns.x + (motion == vec2(0.0) ? 0.0 : atan(-motion.x, motion.y));
#else
    float angle = turns.x + turns.y * (2.0 * random(0u) - 1.0) + turns.z * (2.0 * random(1u) - 1.0) * age;
#endif
    offset = mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * offset;
#ifdef ALONG_VELOCITY
    if (dot(offset, motion) < 0.0) offset -= motion * streak;
#endif
#ifdef LEVEL
    vec3 world = vec3(offset, 0.0);
    softness = 0.0;
#else
    vec3 world = camera_right * offset.x + camera_up * offset.y;
    softness = 0.5 * size.y;
#endif
    gl_Position = level >= 0.0 ? clip_position(0.0) + clip_from_world * vec4(world, 0.0) : OUT_OF_SIGHT;
    depth = depth_from_clip(gl_Position);

    // A single play ends on the last frame. Several run on into the first again.
    float count = frames.x * frames.y;
    float frame = cycles == 0.0 ? floor(random(2u) * count) : age * (cycles == 1.0 ? count - 1.0 : cycles * count);
    next_share = fract(frame);
    frame = floor(mod(floor(frame) + 0.5, count));
    places = vec4(in_atlas(frame, corner), in_atlas(frame + 1.0 < count ? frame + 1.0 : 0.0, corner));
    tone = vec4(solid_color() * brightness, 1.0) * (opacity * particle_opacity());
}
