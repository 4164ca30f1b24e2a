// The square around an opaque point, or one of its corners.
uniform float brightness;

flat out vec3 light;
flat out vec3 disc;  // its centre and its radius, in pixels

void main() {
    gl_Position = clip_position(0.0);
    disc.xy = (gl_Position.xy / gl_Position.w + 1.0) * half_screen;
    disc.z = radius_in_pixels(gl_Position.w, size_factor);
#ifdef QUADS
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
    gl_Position.xy += corner * (disc.z * gl_Position.w) / half_screen;
#else
    gl_PointSize = 2.0 * disc.z;
#endif
    light = particle_color() * brightness;
}
