import { type ReactNode, useEffect, useState } from "react";
import { Icon } from "./icon.tsx";

interface Notice {
  text: string;
  failed: boolean;
}

const announcements = new EventTarget();

export function announce(text: string, failed = false): void {
  announcements.dispatchEvent(new CustomEvent<Notice>("notice", { detail: { text, failed } }));
}

/** Good news fades, or gives way to later news. A failure stays until it is dismissed. */
export function Notices(): ReactNode {
  const [notices, setNotices] = useState<Notice[]>([]);
  useEffect(() => {
    const show = (event: Event): void => {
      const notice = (event as CustomEvent<Notice>).detail;
      setNotices((shown) => [...shown.filter(({ failed, text }) => failed && text !== notice.text), notice]);
      if (!notice.failed) setTimeout(() => setNotices(without(notice)), 5_000);
    };
    announcements.addEventListener("notice", show);
    return () => announcements.removeEventListener("notice", show);
  }, []);

  return (
    <div className="notices" role="status">
      {notices.map((notice) => (
        <div key={notice.text} className={`notice ${notice.failed ? "bad" : "good"}`}>
          <Icon name={notice.failed ? "warning" : "check"} />
          <span>{notice.text}</span>
          <button
            type="button"
            className="icon-button"
            aria-label="Dismiss"
            onClick={() => setNotices(without(notice))}
          >
            <Icon name="close" />
          </button>
        </div>
      ))}
    </div>
  );
}

function without(notice: Notice): (shown: Notice[]) => Notice[] {
  return (shown) => shown.filter((other) => other !== notice);
}
