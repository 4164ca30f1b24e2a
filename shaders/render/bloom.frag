// Four samples around a point, each between four texels. Repeated down a pyramid and back up, this
// spreads light as a lens does: a tight core and a long faint skirt.
in vec2 uv;
out vec4 color;
uniform sampler2D source;
uniform vec2 reach;

void main() {
    vec2 mirrored = vec2(reach.x, -reach.y);
    vec3 sum = texture(source, uv + reach).rgb + texture(source, uv - reach).rgb
             + texture(source, uv + mirrored).rgb + texture(source, uv - mirrored).rgb;
    // Light may have added up to infinity, which would never fade.
    color = vec4(min(0.25 * sum, 4000.0), 0.0);
}
