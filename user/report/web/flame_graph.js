// Draws a call tree, with zoom and keys. Only the rows in sight exist as elements.

const FLAME_ROW_PX = 20;
const FLAME_MAX_ROWS = 24;
let flameGraphCount = 0;

/**
 * `look(node)` gives a frame's `{text, tone, style}`; `onpoint(node)` hears of the frame under the
 * pointer or the keyboard's cursor, and `onzoom()` of any zoom.
 */
function flameGraph({look, onpoint, onzoom}) {
    const cursorId = `flame-cursor-${++flameGraphCount}`, nodeOf = new WeakMap();
    const sheet = html("div", {class: "flame-sheet", role: "none"});
    const ribbon = html("div", {class: "flame-ribbon", "aria-hidden": "true"});
    const box = html(
        "div", {
            class: "flame-box",
            tabindex: 0,
            role: "tree",
            "aria-label": "Flame graph",
            "aria-activedescendant": cursorId,
            onscroll: drawRows,
            onkeydown: onKey,
            onclick: ({target}) => nodeOf.has(target) && zoomTo(nodeOf.get(target)),
            onmousemove: ({target}) => onpoint(nodeOf.get(target) ?? cursor),
            onmouseleave: () => onpoint(cursor),
            onfocus: () => onpoint(cursor),
        },
        sheet);
    let nodes = [], rows = [], history = [], drawn = new Map(), sheetPx = 0, zoom, cursor;

    function place(x, width) {
        const left = Math.max(0, (x - zoom.x) / zoom.width);

        return `left:${100 * left}%;width:${100 * Math.min(1, width / zoom.width)}%;`;
    }

    function frameElement(node) {
        const {text, tone, style = ""} = look(node);
        const roomy = node.width / zoom.width * sheetPx > 24;
        const element = html(
            "div", {
                class: `flame-frame ${tone}`,
                role: "treeitem",
                "aria-level": node.depth + 1,
                "aria-label": text,
                style: `top:${node.depth * FLAME_ROW_PX}px;${place(node.x, node.width)}${style}`,
            },
            roomy && text);

        element.classList.toggle("flame-above", node.depth < zoom.depth);
        element.classList.toggle("flame-match", node.matches);
        nodeOf.set(element, node);
        return sheet.appendChild(element);
    }

    /** Elements that stay in sight are kept, so that a click is not lost to a redraw. */
    function drawRows() {
        const first = Math.max(0, Math.floor(box.scrollTop / FLAME_ROW_PX) - 6);
        const wanted = new Set([cursor, ...rows.slice(first, first + FLAME_MAX_ROWS + 12).flat()]);

        if (!rows.length) return;
        for (const [node, element] of drawn)
            if (!wanted.has(node) && drawn.delete(node)) element.remove();
        for (const node of wanted)
            if (!drawn.has(node)) drawn.set(node, frameElement(node));
        sheet.querySelector(".flame-cursor")?.removeAttribute("id");
        sheet.querySelector(".flame-cursor")?.classList.remove("flame-cursor");
        drawn.get(cursor).id = cursorId;
        drawn.get(cursor).classList.add("flame-cursor");
    }

    /**
     * The leaves are mostly out of sight, so a ribbon shows what lies at the foot of each column.
     */
    function drawRibbon(inside) {
        const searching = nodes.some(node => node.matches), runs = [];
        const toneOf = node => searching ? (node.matches || node.belowMatch) && "flame-match" :
                                           node.bucket && `flame-${node.bucket}`;

        for (const node of inside) {
            const width = node.children.reduce((rest, child) => rest - child.width, node.width);

            if (width > node.width * 1e-9 && toneOf(node))
                runs.push({x: node.x + node.width - width, width, tone: toneOf(node)});
        }

        const merged = [];

        for (const run of runs.sort((a, b) => a.x - b.x)) {
            const last = merged.at(-1);

            if (last?.tone === run.tone && run.x - last.x - last.width < zoom.width * 1e-9)
                last.width += run.width;
            else
                merged.push(run);
        }
        ribbon.style.width = `${sheetPx}px`;
        for (const {x, width, tone} of merged)
            if (width / zoom.width * sheetPx > 0.2)
                ribbon.append(html("div", {class: tone, style: place(x, width)}));
    }

    function draw() {
        const inside = [zoom], top = box.scrollTop;

        drawn = new Map();
        rows = [];
        sheet.replaceChildren();
        ribbon.replaceChildren();
        sheetPx = sheet.clientWidth;
        sheet.style.height = 0;
        if (!zoom?.width || !sheetPx) return;
        for (let node = zoom.parent; node; node = node.parent) rows[node.depth] = [node];
        for (const node of inside) {
            if (node.width / zoom.width * sheetPx >= 1) (rows[node.depth] ??= []).push(node);
            for (const child of node.children) inside.push(child);
        }
        sheet.style.height = `${rows.length * FLAME_ROW_PX}px`;
        box.scrollTop = top;
        drawRibbon(inside);
        drawRows();
    }

    function moveCursor(node) {
        const top = node.depth * FLAME_ROW_PX;

        cursor = node;
        sheet.style.height = `${Math.max(rows.length, node.depth + 1) * FLAME_ROW_PX}px`;
        box.scrollTop =
            Math.min(top, Math.max(box.scrollTop, top + FLAME_ROW_PX - box.clientHeight));
        drawRows();
        onpoint(cursor);
    }

    function settle(node) {
        zoom = cursor = node;
        draw();
        box.scrollTop = (node.depth - 3) * FLAME_ROW_PX;
        drawRows();
        onpoint(cursor);
        onzoom();
    }

    function zoomTo(node) {
        if (node !== zoom) history.push(zoom);
        settle(node);
    }

    function back() { settle(history.pop() ?? nodes[0]); }

    function reset() {
        history = [];
        settle(nodes[0]);
    }

    /** Siblings too narrow to be drawn are among the neighbours, so that keys reach every frame. */
    function neighbour(step) {
        const siblings = cursor.depth > zoom.depth ? cursor.parent.children : [];
        const row = [...new Set([...rows[cursor.depth] ?? [], ...siblings])];

        return row.sort((a, b) => a.x - b.x)[row.indexOf(cursor) + step];
    }

    function walk(steps) {
        let node = cursor;

        for (; steps < 0; steps++) node = node.parent ?? node;
        for (; steps > 0; steps--)
            node = (node.depth < zoom.depth ? rows[node.depth + 1] : node.children)[0] ?? node;
        return node;
    }

    function onKey(event) {
        const move = node => moveCursor(node ?? cursor);
        const action = {
            ArrowUp: () => move(walk(-1)),
            ArrowDown: () => move(walk(1)),
            ArrowLeft: () => move(neighbour(-1)),
            ArrowRight: () => move(neighbour(1)),
            PageUp: () => move(walk(-FLAME_MAX_ROWS)),
            PageDown: () => move(walk(FLAME_MAX_ROWS)),
            Home: () => move(nodes[0]),
            End: () => move(walk(nodes.length)),
            Enter: () => zoomTo(cursor),
            " ": () => zoomTo(cursor),
            Backspace: back,
            Escape: reset,
        }[event.key];

        if (!action || !zoom.width || event.ctrlKey || event.altKey || event.metaKey) return;
        event.preventDefault();
        action();
    }

    /** With `keepZoom`, the zoom stays as near as the new tree allows. */
    function show(newNodes, keepZoom) {
        nodes = newNodes;
        history = [];
        settle(keepZoom ? flameCounterpart(nodes[0], zoom) : nodes[0]);
    }

    box.style.maxHeight = `${FLAME_MAX_ROWS * FLAME_ROW_PX}px`;
    keepDrawn(box, draw);
    return {
        element: html("div", {}, ribbon, box),
        show,
        draw,
        zoomTo,
        back,
        reset,
        canGoBack: () => history.length > 0 || zoom !== nodes[0],
        isZoomed: () => zoom !== nodes[0],
    };
}
