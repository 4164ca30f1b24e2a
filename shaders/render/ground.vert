// A square of ground under the origin.
uniform mat4 clip_from_world;
uniform float reach;
uniform float height;
out vec2 place;  // from -1 to 1

void main() {
    place = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
    gl_Position = clip_from_world * vec4(place * reach, height, 1.0);
}
