/*
 * An activity says what the program was doing, such as decoding images or loading plugins. It is
 * told from a stack, which is read from its root to its leaf. A frame whose function or file fits a
 * rule of the table below sets the activity, unless a caller has set one by a rule of higher rank.
 * The innermost cause thus wins: an image that a binding loads counts as image decoding.
 *
 * Each entry of the wall flame has a stack and a time, so the activities sum to the phase, as the
 * buckets do. A new activity needs a row in model/activity_table.h and a rule here.
 */
#include "analysis/causes/causes.h"
#include "analysis/path/path.h"
#include "base/alloc.h"
#include "base/symbol_name.h"
#include "base/text.h"

_Static_assert(ACTIVITIES <= 32, "each has a bit in `within`");

#define ACTIVITY_BIT(activity) (UINT32_C(1) << (activity))
#define IN_GRAPHICS (ACTIVITY_BIT(ACTIVITY_SCENE_GRAPH) | ACTIVITY_BIT(ACTIVITY_GRAPHICS_SETUP))

/* A rule takes over from a caller's rule of the same or a lower rank. */
enum rule_rank {
	/* These two give no activity: their code works for whoever called it. */
	RANK_C_LIBRARY, /* which the dynamic linker calls too */
	RANK_RUNTIME,
	RANK_HINT, /* code that serves many ends; the program's own code has this rank too */
	RANK_PLAIN,
	RANK_FIRM, /* keeps even the program's own code that it calls */
	RANK_FINAL,
};

struct activity_rule {
	enum activity activity;
	enum rule_rank rank;
	/* Shell patterns, with spaces between: for names without parameters, and for file names. */
	const char *functions;
	const char *files;
	uint32_t within; /* if not 0, the callers' activity must have its bit here */
};

/*
 * For a name, the first rule that fits counts. Each activity can be told by exported names alone,
 * since distributions strip the rest.
 */
static const struct activity_rule rules[] = {
	{ ACTIVITY_EXIT, RANK_FINAL, "exit _exit _Exit quick_exit" },
	{ ACTIVITY_PLUGINS, RANK_FIRM,
	  "dlopen dlclose dlmopen __dlopen ___dlopen __libc_dlopen_mode" },
	{ ACTIVITY_DYNAMIC_LINKING, RANK_FIRM, .files = "ld-linux*.so* ld-2.*.so" },
	/* Not the unit generator or the IR's classes, which ahead-of-time units use too. */
	{ ACTIVITY_QML_COMPILE, RANK_FIRM,
	  "QQmlJS::Parser::* QQmlJS::Lexer::* QmlIR::IRBuilder::generateFromQml "
	  "QmlIR::JSCodeGen::* QV4::Compiler::Codegen::* QV4::Script::parse "
	  "QV4::Compiler::JSUnitGenerator::generateUnit QV4::Script::precompile "
	  "QV4::ExecutionEngine::compileModule QQmlDataBlob::SourceCodeData::readAll "
	  "QV4::*CompilationUnit::saveToDisk" },
	{ ACTIVITY_SHADERS, RANK_FIRM,
	  "QOpenGLShader::* QOpenGLShaderProgram::add* QOpenGLShaderProgram::link "
	  "QOpenGLProgramBinary* QSG*::compileShader QSGMaterialShader::compile "
	  "QSGShaderSourceBuilder::* "
	  "QShader::fromSerialized QShaderBaker::* QRhiGles2::compileShader "
	  "QRhiGles2::linkProgram Q*GraphicsPipeline::create Q*GraphicsPipeline::build "
	  "glCompileShader glLinkProgram glProgramBinary vkCreateGraphicsPipelines "
	  "QSGBatchRenderer::Renderer::ensurePipelineState" },
	{ ACTIVITY_SHADERS, RANK_FIRM, .files = "libLLVM* libnvidia-glvkspirv* libglslang*",
	  .within = IN_GRAPHICS },
	/* The compiler of Vivante's driver, as on the i.MX6, does nothing else. */
	{ ACTIVITY_SHADERS, RANK_PLAIN, .files = "libGLSLC.so* libVSC.so*" },

	{ ACTIVITY_PLUGINS, RANK_PLAIN,
	  "QPluginLoader::* QLibrary::* QLibraryPrivate::* QFactoryLoader::* "
	  "QQmlImports::importExtension QQmlImportDatabase::import*Plugin QQmlPluginImporter::* "
	  "QQmlMetaType::registerPluginTypes" },
	{ ACTIVITY_QML_ENGINE, RANK_PLAIN,
	  "QQmlEngine::QQmlEngine QJSEngine::QJSEngine QV4::ExecutionEngine::ExecutionEngine "
	  "QQmlApplicationEngine::QQmlApplicationEngine QQmlEnginePrivate::init" },
	{ ACTIVITY_QML_LOAD, RANK_PLAIN,
	  "QQmlTypeLoader::* QQmlDataBlob::* QQmlComponent::loadUrl QQmlComponent::setData "
	  "QQmlComponentPrivate::loadUrl QQmlApplicationEngine::load* QQuickView::setSource "
	  "QV4::*CompilationUnit::loadFromDisk" },
	{ ACTIVITY_QML_CREATE, RANK_PLAIN,
	  "QQmlObjectCreator::* QQmlComponent::create* QQmlComponent::beginCreate "
	  "QQmlComponent::completeCreate QQmlComponentPrivate::begin* "
	  "QQmlComponentPrivate::complete* QQmlIncubatorPrivate::* QQmlEnginePrivate::incubate "
	  "QQmlType::create* QQmlDelegateModel::object QQuickRepeater::regenerate "
	  "QQmlApplicationEnginePrivate::finishLoad QQuickView::continueExecute" },
	{ ACTIVITY_JAVASCRIPT, RANK_PLAIN,
	  "QV4::Function::call QV4::Runtime::* QV4::Moth::VME::* QV4::JIT::* QV4::Script::run "
	  "QV4::MemoryManager::runGC QQmlJavaScriptExpression::evaluate QQmlBinding::update "
	  "QQmlBinding::evaluate QQmlBoundSignalExpression::evaluate QQmlExpression::evaluate "
	  "QQmlPropertyBinding*::evaluate QQmlPropertyBinding*::expressionChanged "
	  "QPropertyBindingPrivate::evaluate* QJSEngine::evaluate QJSValue::call* "
	  "QQmlPrivate::AOTCompiledContext::* QmlCacheGeneratedCode::*" },
	{ ACTIVITY_IMAGES, RANK_PLAIN,
	  "QImageReader::* QImage::load* QImage::fromData QPixmap::load* QQuickPixmap::load "
	  "QQuickPixmapReader::* QSvgRenderer::* QSvgTinyDocument::* QMovie::* QIcon::pixmap "
	  "QSvgDocument::* "
	  "QIconLoader::* png_read_* png_image_finish_read jpeg_read_* jpeg_start_decompress "
	  "WebPDecode* gdk_pixbuf_new_from_* stbi_load*" },
	{ ACTIVITY_FONTS, RANK_PLAIN,
	  "QFontDatabase* QFontconfigDatabase::* QFreeTypeFontDatabase::* QFontEngine* "
	  "QFontPrivate::engineForScript QRawFont::* QDistanceField* QTextureGlyphCache::* "
	  "QSG*GlyphCache::*",
	  "libfontconfig.so* libfreetype.so*" },
	{ ACTIVITY_TEXT, RANK_PLAIN,
	  "QTextEngine::shape* QTextEngine::itemize QTextLine::layout_helper "
	  "QTextLayout::beginLayout QTextDocumentLayout::* QTextDocument::set* "
	  "QQuickTextPrivate::updateLayout QQuickTextPrivate::updateSize "
	  "QQuickTextPrivate::setupTextLayout hb_shape* pango_layout_*" },
	{ ACTIVITY_LAYOUT, RANK_PLAIN,
	  "QQuickWindowPrivate::polishItems QQuick*Layout*::updatePolish QQuick*Layout*::rearrange "
	  "QQuickLayout::ensureLayoutItemsUpdated QQuickBasePositioner::prePositioning "
	  "QGridLayoutEngine::* QLayout::activate" },
	{ ACTIVITY_GRAPHICS_SETUP, RANK_PLAIN,
	  "QOpenGLContext::create QOffscreenSurface::create QRhi::create QSGRhiSupport::create* "
	  "QSGRenderLoop::instance QSG*RenderContext::initialize QVulkanInstance::create "
	  "qglx_find* glXChoose* glXCreate* glXQuery* glXGetFBConfigs eglInitialize "
	  "eglGet*Display eglChooseConfig eglCreate* vkCreateInstance vkCreateDevice" },
	{ ACTIVITY_SCENE_GRAPH, RANK_PLAIN,
	  "QSG* QRhi* QQuickWindowPrivate::*SceneGraph QQuickWindowPrivate::updateDirtyNode* "
	  "QQuickRenderControl::* QOpenGLContext::makeCurrent QOpenGLContext::swapBuffers" },
	{ ACTIVITY_PLATFORM, RANK_PLAIN,
	  "QCoreApplication::QCoreApplication QGuiApplication::QGuiApplication "
	  "QApplication::QApplication Q*ApplicationPrivate::init "
	  "QGuiApplicationPrivate::createPlatformIntegration QWindow::create QWindow::show* "
	  "QWindow::setVisible QWindowPrivate::create QWindowPrivate::setVisible "
	  "QQuickWindow::QQuickWindow QQuickView::QQuickView QBackingStore::flush gtk_init*" },
	{ ACTIVITY_DBUS, RANK_PLAIN, "g_dbus_* g_bus_*", "libQt?DBus.so* libdbus-1.so*" },
	{ ACTIVITY_EVENT_LOOP, RANK_PLAIN,
	  "Q*EventDispatcher*::processEvents g_main_context_iteration g_main_loop_run" },
	{ ACTIVITY_EVENT_LOOP, RANK_PLAIN,
	  "poll ppoll __poll select pselect __select epoll_wait epoll_pwait epoll_pwait2",
	  .within = ACTIVITY_BIT(ACTIVITY_OWN_CODE) },
	/* What a loop delivers is not the loop. */
	{ ACTIVITY_UNCLASSIFIED, RANK_PLAIN,
	  "g_main_context_dispatch QCoreApplication::notifyInternal2 "
	  "QTimerInfoList::activateTimers "
	  "QCoreApplicationPrivate::sendPostedEvents "
	  "QWindowSystemInterface::sendWindowSystemEvents "
	  "QEventDispatcherUNIXPrivate::activate*",
	  .within = ACTIVITY_BIT(ACTIVITY_EVENT_LOOP) },

	{ ACTIVITY_QML_ENGINE, RANK_HINT, "QQmlPrivate::qmlregister qml_register_types_*" },
	{ ACTIVITY_JAVASCRIPT, RANK_HINT, "QV4::*" },
	{ ACTIVITY_WIDGETS, RANK_HINT,
	  "QWidget::QWidget QWidgetPrivate::* QWidgetRepaintManager::* QCommonStyle::* "
	  "QStyleSheetStyle::* QStyleFactory::*" },
	{ ACTIVITY_SCENE_GRAPH, RANK_HINT,
	  .files = "*_dri.so libgallium* libGL.so* libGLX* libGLES* libEGL* libGLdispatch.so* "
		   "libvulkan* libmali* libMali* libGAL.so* libnvidia-*" },
	{ ACTIVITY_PLATFORM, RANK_HINT,
	  "QGuiApplicationPrivate::processActivatedEvent QGuiApplicationPrivate::process*Screen*",
	  "libQt?XcbQpa.so* libQt?WaylandClient.so* libQt?EglFSDeviceIntegration.so* libxcb* "
	  "libX11* libwayland-client.so* libxkbcommon*" },

	{ ACTIVITY_UNCLASSIFIED, RANK_C_LIBRARY, "__tls_get_addr",
	  "libc.so* libc-2.* libdl[.-]* libpthread[.-]* librt[.-]* libm.so* libm-2.* ld-musl-* "
	  "?vdso? libmtrace-* libtcmalloc* libjemalloc* libmimalloc* libtbbmalloc*" },
	/* The names are for such code inside the program: templates, and static libraries. */
	{ ACTIVITY_UNCLASSIFIED, RANK_RUNTIME, "Q[A-Z]* Qt[A-Z]* qt_* memcpy memmove memset",
	  "libstdc++.so* libc++* libgcc_s.so* libatomic.so*" },
};

static const struct activity_rule *find_rule(const char *name, bool is_file)
{
	char start[NAME_BYTES] = "";

	memcpy(start, name, strnlen(name, sizeof(start) - 1));
	/* Neither parameters nor the compiler's suffixes, such as `.cold`, change what it is. */
	if (!is_file)
		start[strcspn(start, "(.@")] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (name_fits(is_file ? rules[i].files : rules[i].functions, start))
			return &rules[i];
	return NULL;
}

static const struct activity_rule *find_function_rule(const char *name)
{
	const struct activity_rule *rule = find_rule(name, false);
	const char *inner = name + strcspn(name, ":(<");

	/* Qt can be built inside a namespace. */
	if (!rule && strncmp(inner, "::Q", 3) == 0)
		return find_rule(inner + 2, false);
	return rule;
}

/* The activity that the frames so far have given a stack, and the rank of the rule behind it. */
struct label {
	uint8_t activity;
	uint8_t rank;
	bool in_loader; /* only the C library has been called since the dynamic linker */
};

/* The rules that a string fits. Each is looked up once, however many frames have it. */
struct known_text {
	bool function_seen, file_seen;
	bool is_program, is_jit;
	const struct activity_rule *function, *file;
};

struct reader {
	const struct analysis *analysis;
	struct known_text *texts; /* by string */
	bool before_main;
};

static const struct known_text *know_file(const struct reader *reader, uint32_t path)
{
	const struct result *result = reader->analysis->result;
	struct known_text *known = &reader->texts[path];

	if (path && !known->file_seen) {
		const char *text = result_text(result, path);

		known->file_seen = true;
		known->is_program = result->exe && streq(text, result->exe);
		known->is_jit = streq(text, "[jit]");
		known->file = known->is_program ? NULL : find_rule(path_name(text), true);
	}
	return known;
}

static const struct activity_rule *rule_of_function(const struct reader *reader, uint32_t name)
{
	struct known_text *known = &reader->texts[name];

	if (name && !known->function_seen) {
		known->function_seen = true;
		known->function = find_function_rule(result_text(reader->analysis->result, name));
	}
	return known->function;
}

static bool has_rank(const struct activity_rule *rule, enum rule_rank rank)
{
	return rule && rule->rank == rank;
}

static bool applies(const struct activity_rule *rule, struct label caller)
{
	return rule && rule->rank >= MAX(caller.rank, RANK_HINT) &&
	       (!rule->within || rule->within & ACTIVITY_BIT(caller.activity));
}

/* A rule that gives no activity ends the caller's, and leaves the way open for any other. */
static struct label label_of(const struct activity_rule *rule)
{
	return (struct label){ rule->activity,
			       rule->activity == ACTIVITY_UNCLASSIFIED ? RANK_HINT : rule->rank };
}

/* Only what was recorded counts, so that no figure depends on which debug files are at hand. */
static struct label enter(const struct reader *reader, struct label caller, uint32_t frame_id)
{
	const struct rec_frame *frame = &reader->analysis->rec->frames.items[frame_id];
	const struct known_text *file =
		know_file(reader, reader->analysis->rec->modules.items[frame->module].path);
	/* A script's function may have any name. */
	const struct activity_rule *by_name =
		file->is_jit ? NULL : rule_of_function(reader, frame->name);
	const struct activity_rule *by_file = file->file;
	bool is_libc = has_rank(by_file, RANK_C_LIBRARY);

	if (frame->flags & REC_FRAME_DECOMPRESSION)
		return (struct label){ ACTIVITY_DECOMPRESSION, RANK_FINAL };
	if (frame->flags & (REC_FRAME_ALLOCATOR | REC_FRAME_TRUNCATED | REC_FRAME_INLINED) ||
	    frame->kind == REC_FRAME_QML || caller.rank == RANK_FINAL ||
	    has_rank(by_name, RANK_C_LIBRARY))
		return caller;
	if (by_file && by_file->activity == ACTIVITY_DYNAMIC_LINKING) {
		bool for_dlopen = caller.activity == ACTIVITY_PLUGINS && caller.rank == RANK_FIRM;

		return (struct label){ for_dlopen ? ACTIVITY_PLUGINS : ACTIVITY_DYNAMIC_LINKING,
				       RANK_FIRM, true };
	}
	/* Stripped constructors have no names, but nothing else runs in these two places. */
	if (!is_libc && (caller.in_loader || (reader->before_main && caller.rank < RANK_FIRM)))
		caller = (struct label){ ACTIVITY_CONSTRUCTORS, RANK_FIRM };
	if (applies(by_name, caller))
		return label_of(by_name);
	if (applies(by_file, caller))
		return label_of(by_file);
	if (is_libc || has_rank(by_file, RANK_RUNTIME) || caller.rank == RANK_FIRM)
		return caller;
	if (file->is_program || reader->analysis->result->frames.items[frame_id].in_helper)
		return by_name ? caller : (struct label){ ACTIVITY_OWN_CODE, RANK_HINT };
	if (caller.activity == ACTIVITY_OWN_CODE)
		return (struct label){ ACTIVITY_UNCLASSIFIED, RANK_HINT };
	return caller;
}

/* An `enum activity` for each stack, in time linear in their number. The caller frees the list. */
static uint8_t *activities_of_stacks(const struct analysis *analysis, bool before_main)
{
	const struct recording *rec = analysis->rec;
	auto_free struct known_text *texts = xcalloc(rec->strings.count, sizeof(*texts));
	auto_free struct label *labels = xcalloc(rec->stacks.count, sizeof(*labels));
	uint8_t *activities = xcalloc(rec->stacks.count, sizeof(*activities));
	const struct reader reader = { analysis, texts, before_main };

	labels[0] = (struct label){ ACTIVITY_UNCLASSIFIED, RANK_HINT };
	activities[0] = ACTIVITY_UNCLASSIFIED;
	for (size_t i = 1; i < rec->stacks.count; i++) {
		const struct rec_stack *stack = &rec->stacks.items[i];

		labels[i] = enter(&reader, labels[stack->parent], stack->frame);
		activities[i] = labels[i].activity;
	}
	return activities;
}

/*
 * A span holds both sides of main(). A constructor's stack differs from all that follow main(), so
 * when a stack was seen tells how to read it. Other programs have no mark at their main(), and only
 * what their dynamic linker calls counts as a constructor.
 */
static uint8_t *activities_around_main(const struct analysis *analysis)
{
	enum {
		EARLY = 1,
		LATE = 2
	};
	const struct recording *rec = analysis->rec;
	const struct rec_mark *main_mark = analysis->scope.main;
	auto_free uint8_t *early = activities_of_stacks(analysis, true);
	auto_free uint8_t *seen = xcalloc(rec->stacks.count, sizeof(*seen));
	uint8_t *activities = activities_of_stacks(analysis, false);

	array_for_each(entry, &analysis->result->before_main.wall.entries)
		seen[entry->stack] = main_mark ? EARLY : 0;
	array_for_each(entry, &analysis->result->before_main.cpu.entries)
		seen[entry->stack] = main_mark ? EARLY : 0;
	array_for_each(entry, &analysis->result->startup.wall.entries)
		seen[entry->stack] |= LATE;
	for (size_t i = rec->stacks.count; --i > 0;) {
		seen[rec->stacks.items[i].parent] |= seen[i];
		if (seen[i] == EARLY)
			activities[i] = early[i];
	}
	return activities;
}

static bool has_stacks(const struct analysis *analysis, const struct result_phase *phase)
{
	array_for_each(entry, &phase->wall.entries)
		if (analysis->stacks[entry->stack].has_code)
			return true;
	return false;
}

/* A thread that waits for its first turn on a CPU has no stack yet. */
static bool awaits_first_turn(const struct analysis *analysis, const struct flame_entry *entry)
{
	const struct thread *thread = &analysis->timeline->threads.items[entry->thread];

	return entry->bucket == BUCKET_RUN_QUEUE && !entry->stack && thread->creator != NO_THREAD &&
	       entry->time_ns < slice_end_ns(thread, thread->slices.items);
}

/* Each wait is exact and has its own stack. Only the time on a CPU is divided by samples. */
static void find_intervals(const struct analysis *analysis, struct result_phase *phase)
{
	uint64_t sampled_ns[ACTIVITIES] = {}, cpu_ns = 0;
	double squares = 0;
	bool sampled = false;

	array_for_each(entry, &phase->wall.entries) {
		if (!bucket_is_on_cpu(entry->bucket))
			continue;
		sampled_ns[activity_of_stack(&phase->activities, entry->stack)] += entry->weight;
		cpu_ns += entry->weight;
		squares += (double)entry->weight * (double)entry->weight;
		sampled |= analysis->stacks[entry->stack].has_code;
	}
	for (enum activity activity = 0; activity < ACTIVITIES; activity++) {
		struct result_activity *out = &phase->activities.of[activity];
		uint64_t exact_ns = out->time_ns - sampled_ns[activity];
		struct result_interval part = { 0, cpu_ns };

		/* As many samples of equal weight as would tell the same. */
		if (sampled && cpu_ns)
			part = sampled_interval(sampled_ns[activity], cpu_ns,
						(double)cpu_ns * (double)cpu_ns / squares);
		out->ci =
			(struct result_interval){ exact_ns + part.low_ns, exact_ns + part.high_ns };
	}
}

void activities_measure(const struct analysis *analysis, struct result_phase *phase)
{
	struct result_activities *activities = &phase->activities;
	const struct result_activity unknown = activities->of[ACTIVITY_DECOMPRESSION];

	/* A light start's waits have no stacks, and would be missing from their activities. */
	if (result_is_light(analysis->result) || !has_stacks(analysis, phase))
		return;
	activities->measured = true;
	activities->by_stack = phase->crosses ? activities_around_main(analysis)
					      : activities_of_stacks(analysis, phase->before_main);
	for (enum activity activity = 0; activity < ACTIVITIES; activity++) {
		activities->of[activity].time_ns = 0;
		for (enum bucket bucket = 0; bucket < BUCKETS; bucket++)
			if (is_known(phase->budget_ns[bucket]))
				activities->of[activity].budget_ns[bucket] = 0;
	}
	array_for_each(entry, &phase->wall.entries) {
		entry->first_turn = awaits_first_turn(analysis, entry);

		enum activity activity = activity_of_entry(activities, entry);

		activities->of[activity].time_ns += entry->weight;
		activities->of[activity].budget_ns[entry->bucket] += entry->weight;
	}
	find_intervals(analysis, phase);
	if (analysis->rec->setup.without_decompression)
		activities->of[ACTIVITY_DECOMPRESSION] = unknown;
}
