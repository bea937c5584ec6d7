#include "base/words.h"

#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"

#define BLANKS " \t\r\n"

/* Copies one word to `out`. Returns what follows it, or NULL. */
static const char *read_word(const char *in, char *out)
{
	char quote = 0;

	for (; *in && (quote || !strchr(BLANKS, *in)); in++) {
		bool escapes = *in == '\\' && in[1] &&
			       (!quote || (quote == '"' && strchr("\"\\$`", in[1])));

		if (escapes)
			*out++ = *++in;
		else if (*in == quote)
			quote = 0;
		else if (!quote && (*in == '"' || *in == '\''))
			quote = *in;
		else
			*out++ = *in;
	}
	*out = '\0';
	return quote ? NULL : in;
}

int words_split(const char *text, struct strv *words)
{
	auto_free char *word = xstrdup(text);

	for (text += strspn(text, BLANKS); *text; text += strspn(text, BLANKS)) {
		text = read_word(text, word);
		if (!text)
			return -EINVAL;
		strv_add(words, word);
	}
	return 0;
}
