// From linear light to the display's sRGB.
in vec2 uv;
out vec4 color;
uniform sampler2D scene;
uniform sampler2D halo;
uniform vec2 weights;  // of the scene and its halo

void main() {
    vec3 light = min(texture(scene, uv).rgb, 4000.0) * weights.x + texture(halo, uv).rgb * weights.y;
    light += mix(vec3(0.0016, 0.0019, 0.0042), vec3(0.0003, 0.0004, 0.0012), uv.y);
    // As in film, a strong colour bleeds into the others, and so burns out to white.
    light += dot(light, vec3(0.006));
    vec3 shown = pow(light * inversesqrt(1.0 + light * light), vec3(1.0 / 2.2));
    // Noise of one step hides the bands in dark gradients (Roberts's R2 sequence).
    float noise = fract(dot(gl_FragCoord.xy, vec2(0.75487767, 0.56984029))) - 0.5;
    color = vec4(shown + noise / 255.0, 1.0);
}
