// A flat disc. The pixel under its centre always counts, so that no point falls between pixels.
flat in vec3 light;
flat in vec3 disc;
out vec4 color;

void main() {
    vec2 offset = abs(gl_FragCoord.xy - disc.xy);
    // A little over half a pixel, since OpenGL rounds the square's place.
    if (max(offset.x, offset.y) > 0.51 && dot(offset, offset) > disc.z * disc.z) discard;
    color = vec4(light, 1.0);
}
