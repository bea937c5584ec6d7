/* Like plain.c, for Qt. The argument is a PNG file. */
#include <QEventLoop>
#include <QGuiApplication>
#include <QImage>
#include <QQmlComponent>
#include <QQmlEngine>
#include <QTimer>
#include <memory>

#include "planted.h"

static const char script[] = R"(import QtQuick 2.0
QtObject {
	function crunchNumbers(x) { for (var i = 0; i < 100000; i++) x = (x * 31 + i) % 65521; return x }
	function run() { return crunchNumbers(1) }
})";

template <typename Step> static void plant(const char *activity, int64_t ms, Step step)
{
	const clocks start = clocks_now();

	do
		step();
	while (thread_cpu_ns() < start.cpu_ns + ms * MS);
	truth_clocks(activity, clocks_since(start));
}

int main(int argc, char **argv)
{
	planted_begin();

	const QGuiApplication app(argc, argv);
	QQmlEngine engine;
	QQmlComponent component(&engine);

	component.setData(script, QUrl());

	const std::unique_ptr<QObject> object(component.create());

	require(argc == 2 && object, "setting up");
	plant("javascript", 150, [&] { QMetaObject::invokeMethod(object.get(), "run"); });
	plant("images", 100, [&] { require(!QImage(argv[1]).isNull(), argv[1]); });

	/* The program's own code, called from an event loop that then has nothing to do. */
	QEventLoop loop;
	QTimer work, end;
	clocks idle = {};

	QObject::connect(&end, &QTimer::timeout, &loop, &QEventLoop::quit);
	QObject::connect(&work, &QTimer::timeout, &loop, [&] {
		work.stop();
		plant("own_code", 0, [] { planted_compute(70); });
		end.start(50);
		idle = clocks_now();
	});
	work.start(0);
	loop.exec();
	truth_clocks("event_loop", clocks_since(idle));

	planted_finish();
	truth_write();
	return 0;
}
