// One corner of the strip that draws a line segment. Each instance is a segment.
in vec3 start;
in vec3 end;
in vec3 start_light;
in vec3 end_light;

uniform mat4 clip_from_world;
uniform vec2 half_screen;  // pixels
uniform float half_width;  // pixels
uniform float near;

out vec3 light;
noperspective out float across;  // pixels from the middle of the line

// A point behind the camera has no place in the picture, so it moves to the near plane.
vec4 in_front(vec4 point, vec4 other) {
    return point.w < near ? mix(other, point, (other.w - near) / (other.w - point.w)) : point;
}

void main() {
    vec4 a = clip_from_world * vec4(start, 1.0), b = clip_from_world * vec4(end, 1.0);
    bool is_end = gl_VertexID >= 2;
    light = is_end ? end_light : start_light;
    across = (float(gl_VertexID & 1) * 2.0 - 1.0) * (half_width + 0.5);
    gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
    if (max(a.w, b.w) <= near) return;
    vec4 first = in_front(a, b), last = in_front(b, a);
    vec2 along = (last.xy / last.w - first.xy / first.w) * half_screen;
    if (along == vec2(0.0)) return;
    gl_Position = is_end ? last : first;
    gl_Position.xy += normalize(vec2(-along.y, along.x)) * across / half_screen * gl_Position.w;
}
