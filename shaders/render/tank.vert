// The twelve edges of a box: four along each axis, with two vertices each.
uniform mat4 clip_from_world;
uniform vec3 low;
uniform vec3 high;
uniform vec3 line_color;
flat out vec3 light;

void main() {
    vec3 corner = vec3(gl_VertexID & 1, gl_VertexID >> 1 & 1, gl_VertexID >> 2 & 1);
    corner = gl_VertexID < 8 ? corner : gl_VertexID < 16 ? corner.zxy : corner.yzx;
    gl_Position = clip_from_world * vec4(mix(low, high, corner), 1.0);
    light = line_color;
}
