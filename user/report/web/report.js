// report.html.

pages.report = report => section("answer", formatMs(report.startup.ms));
