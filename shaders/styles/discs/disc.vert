// One corner of the square around a disc.
uniform float usual_radius;  // in pixels, at a depth of `extent`
uniform float extent;
uniform vec2 perspective;    // the least and the most that depth multiplies the radius by
uniform float brightness;
uniform float shine;
uniform vec2 size_factors;

flat out vec3 light;
flat out float radius;          // pixels
noperspective out vec2 offset;  // from the centre, in pixels

void main() {
    gl_Position = clip_position(0.0);
    float depth = depth_from_clip(gl_Position), apparent = gl_Position.w;
    float nearness = sqrt(extent / max(apparent, near));
    radius = usual_radius * size_factor * clamp(nearness, perspective.x, perspective.y);
    offset = (vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0) * (radius + 1.0);
    gl_Position.xy += offset / half_screen * apparent;
    // It stands where the front of a ball of its size would, and so hides the end of its trail.
    float front = depth - apparent * radius / focal_pixels;
    gl_Position.z = level >= 0.0 && depth > near ? apparent * (2.0 * stored_depth(front) - 1.0) : 2.0 * abs(apparent);

    float span = size_factors.y - size_factors.x;
    float place = span == 0.0 ? 0.0 : (size_factor - size_factors.x) / span;
    light = particle_color() * brightness * (1.0 + shine * smoothstep(0.85, 1.0, place));
}
