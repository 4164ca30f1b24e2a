// Places a solid's triangles in the world.
in vec3 position;
in vec3 normal;

uniform mat4 clip_from_world;
uniform mat4 world_from_shape;
uniform mat3 normal_matrix;

out vec3 world_position;
out vec3 world_normal;
out vec2 place;  // on a plane's disc, whose radius is 1

void main() {
    vec4 world = world_from_shape * vec4(position, 1.0);
    world_position = world.xyz;
    // The products may be tiny, so they are scaled up before their squares are taken.
    vec3 stretched = normal_matrix * normal, size = abs(stretched);
    world_normal = normalize(stretched / max(max(size.x, size.y), max(size.z, 1e-30)));
    place = position.xy;
    gl_Position = clip_from_world * world;
}
