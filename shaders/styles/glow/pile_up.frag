// Colours white light by how much of it has piled up in the pixel.
in vec2 uv;
out vec4 color;
uniform sampler2D source;
uniform sampler2D palette;

void main() {
    vec3 light = texture(source, uv).rgb;
    float amount = max(light.r, max(light.g, light.b));
    float tone = sqrt(amount / (amount + 3.0));
    color = vec4(light * texelFetch(palette, ivec2(tone * 255.0 + 0.5, 0), 0).rgb, 0.0);
}
