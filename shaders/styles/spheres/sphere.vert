uniform float usual_radius;
uniform float focal_pixels;
uniform float near;
uniform float brightness;

flat out vec3 albedo;
flat out float depth;
#ifdef SIZED
flat out float own_radius;
#endif
#ifdef QUADS
uniform vec2 half_screen;  // pixels
noperspective out vec2 place;
#endif

void main() {
    float radius = usual_radius * size_factor;
#ifdef SIZED
    own_radius = radius;
#endif
    gl_Position = clip_position(0.0);
    depth = gl_Position.w;
    // The sprite stands at the sphere's nearest point, so its pixels can only move further away.
    gl_Position.z = level >= 0.0 ? depth * (1.0 - 2.0 * near / max(depth - radius, near)) : 2.0;
    float pixels = max(2.0 * radius * focal_pixels / depth, 1.0);
#ifdef QUADS
    place = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
    gl_Position.xy += place * (0.5 * pixels * depth) / half_screen;
#else
    gl_PointSize = pixels;
#endif
    albedo = particle_color() * brightness;
}
