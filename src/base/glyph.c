#include "base/glyph.h"

#include "base/compiler.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

// Returns the locale to go back to. It is loaded on first use, which plain ASCII never comes to.
static locale_t enter_utf8(void)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return uselocale(utf8);
}

uint32_t glyph_next(const char **text)
{
    if ((unsigned char)**text < 0x80)
        return (unsigned char)*(*text)++;
    wchar_t character;
    locale_t before = enter_utf8();
    size_t size = mbrtowc(&character, *text, strnlen(*text, 4), &(mbstate_t){0});
    uselocale(before);
    bool is_valid = size <= 4 && (uint32_t)character <= 0x10ffff;
    *text += is_valid ? size : 1;
    return is_valid ? (uint32_t)character : NOT_A_CHARACTER;
}

bool glyph_is_safe(uint32_t character)
{
    static const uint32_t controls[][2] = {
        {0, 0x1f}, {0x7f, 0x9f}, {0x61c, 0x61c}, {0x200e, 0x200f}, {0x2028, 0x202e}, {0x2066, 0x2069},
    };
    for (size_t i = 0; i < COUNT_OF(controls) && character >= controls[i][0]; i++)
        if (character <= controls[i][1])
            return false;
    return character != NOT_A_CHARACTER;
}

size_t glyph_next_width(const char **text)
{
    uint32_t character = glyph_next(text);
    if (character < 0x80)
        return 1;
    locale_t before = enter_utf8();
    int width = wcwidth((wchar_t)character);
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}
