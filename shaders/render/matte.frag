// Separates a frame from its background: to lay it over a colour, or for another program to do so.
// The scene's alpha is the share of a pixel that matter covers. Light that is only added covers none.
in vec2 uv;
out vec4 color;
uniform sampler2D scene;
uniform sampler2D halo;
uniform vec2 weights;  // of the scene and its halo
uniform sampler2D filtered;  // the picture over black, after a filter
uniform bool is_filtered;
uniform vec3 background;  // sRGB
uniform bool has_gradient;
uniform int form;

const int OPAQUE = 0, TRANSPARENT = 1, LINEAR_OPAQUE = 2, LINEAR_TRANSPARENT = 3;

void main() {
    vec4 drawn = texture(scene, uv);
    float coverage = clamp(drawn.a, 0.0, 1.0);
    vec3 light = clamp(drawn.rgb, 0.0, 60000.0) * weights.x + texture(halo, uv).rgb * weights.y;
    if (form == LINEAR_TRANSPARENT) {
        color = vec4(light, coverage);
    } else if (form == LINEAR_OPAQUE) {
        color = vec4(light + (has_gradient ? gradient(uv.y) : (1.0 - coverage) * pow(background, vec3(2.2))), 1.0);
    } else {
        // A PNG cannot hold light without alpha. So it gets the least alpha with which it still
        // shows all its light over black.
        vec3 over_black = is_filtered ? texture(filtered, uv).rgb : tone_curve(light);
        float alpha = max(coverage, max(over_black.r, max(over_black.g, over_black.b)));
        // Just under a step, so that what is empty or solid stays exactly so.
        float noise = 0.98 * dither();
        color = form == OPAQUE ? vec4(over_black + (1.0 - alpha) * background + noise, 1.0)
                               : vec4(over_black / max(alpha, 1e-6), alpha) + noise;
    }
}
