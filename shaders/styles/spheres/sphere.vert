uniform float usual_radius;
uniform float brightness;

flat out vec3 albedo;
flat out float depth;
#ifdef SIZED
flat out float own_radius;
#endif
#ifdef QUADS
noperspective out vec2 place;
#endif

void main() {
    float radius = usual_radius * size_factor;
#ifdef SIZED
    own_radius = radius;
#endif
    gl_Position = clip_position(0.0);
    depth = depth_from_clip(gl_Position);
    // The sprite stands at the sphere's nearest point, so its pixels can only move further away.
    gl_Position.z = level >= 0.0 ? gl_Position.w * (2.0 * stored_depth(depth - radius) - 1.0) : 2.0;
    float pixels = max(2.0 * radius * focal_pixels / gl_Position.w, 1.0);
#ifdef QUADS
    place = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
    gl_Position.xy += place * (0.5 * pixels * gl_Position.w) / half_screen;
#else
    gl_PointSize = pixels;
#endif
    albedo = particle_color() * brightness;
}
