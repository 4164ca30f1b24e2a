// A particle that is smaller than a pixel. A crowd of them, each at its own moment, makes streaks.
uniform float streak;
uniform float exposure;
flat out vec3 light;
#ifdef OCCLUDED
flat out float depth;
#endif

void main() {
    float chance = float(uint(gl_VertexID) * 0x9e3779b9u >> 8u) / 16777216.0;
    gl_Position = clip_position(chance * streak);
    light = particle_color() * exposure;
#ifdef OCCLUDED
    depth = depth_from_clip(gl_Position);
#endif
}
