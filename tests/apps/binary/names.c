/* Aliases, versions, an IFUNC, and code whose symbols have no size. */
int plain(int x)
{
	return x * 3;
}
extern int __plain(int x) __attribute__((alias("plain")));
extern int a_longer_alias(int x) __attribute__((alias("plain")));

__attribute__((used)) static int internal(int x)
{
	return x * 5;
}

__attribute__((symver("versioned@OLD"))) int old_body(int x)
{
	return x * 7;
}

__attribute__((symver("versioned@@NEW"))) int new_body(int x)
{
	return x * 9;
}

static int (*choose(void))(int)
{
	return internal;
}
int chosen(int x) __attribute__((ifunc("choose")));

int variable = 1;

__asm__(".pushsection .text\n"
	".globl sizeless, bare\n"
	".type sizeless, %function\n"
	".type bare, %function\n"
	"sizeless: .cfi_startproc; .skip 16; .cfi_endproc\n"
	".cfi_startproc; .skip 16; .cfi_endproc\n"
	"bare: .skip 16\n"
	".popsection");
