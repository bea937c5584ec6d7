/*
 * Shows a widget, and reads its clock on both sides of its first frame. The argument "gl" puts a
 * QOpenGLWidget in it. Built WITH_QUICK it is a splash screen, after which two Qt Quick windows
 * follow unless the argument is "alone"; otherwise a second widget follows.
 */
#include <QApplication>
#include <QOpenGLWidget>
#include <QWidget>
#include <unistd.h>
#ifdef WITH_QUICK
#include <QQuickWindow>
#endif

#include "../marks/moments.h"

namespace
{

class Panel : public QWidget
{
public:
	explicit Panel(const char *name) : name(name)
	{
	}

	/* A frame is flushed after it has been painted, and before the event loop goes on. */
	void await_frame()
	{
		show();
		while (!painted)
			QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
		note(name, "after");
	}

protected:
	void paintEvent(QPaintEvent *) override
	{
		if (!painted)
			note(name, "before");
		painted = true;
	}

private:
	const char *name;
	bool painted = false;
};

#ifdef WITH_QUICK
void await_quick_frame(const char *name)
{
	auto *window = new QQuickWindow;
	auto *frames = new QAtomicInt;
	auto note_first = [=](const char *side) {
		if (!*frames)
			note(name, side);
	};

	QObject::connect(
		window, &QQuickWindow::afterRendering, window, [=] { note_first("before"); },
		Qt::DirectConnection);
	QObject::connect(
		window, &QQuickWindow::frameSwapped, window,
		[=] {
			note_first("after");
			frames->ref();
		},
		Qt::DirectConnection);
	window->resize(64, 64);
	window->show();
	while (!*frames)
		QCoreApplication::processEvents();
}
#endif

__attribute__((constructor)) void construct()
{
	note("main", "before");
}

} // namespace

int main(int argc, char **argv)
{
	note("main", "after");

	const QApplication app(argc, argv);
	Panel first("widget");

	first.resize(200, 200);
	if (QCoreApplication::arguments().contains("gl"))
		new QOpenGLWidget(&first);
	first.await_frame();
#ifdef WITH_QUICK
	if (!QCoreApplication::arguments().contains("alone")) {
		await_quick_frame("first");
		await_quick_frame("second");
	}
#else
	Panel second("second");

	first.repaint();
	second.await_frame();
#endif
	truth_write();
	_exit(0);
}
