import { type ReactNode, useEffect, useState } from "react";
import { Icon } from "./icon.tsx";

interface Notice {
  text: string;
  failed: boolean;
}

const notices = new EventTarget();

export function announce(text: string, failed = false): void {
  notices.dispatchEvent(new CustomEvent<Notice>("notice", { detail: { text, failed } }));
}

/** Shows the latest notice. Good news fades; a failure stays until it is dismissed. */
export function Notices(): ReactNode {
  const [notice, setNotice] = useState<Notice>();
  useEffect(() => {
    const show = (event: Event): void => setNotice((event as CustomEvent<Notice>).detail);
    notices.addEventListener("notice", show);
    return () => notices.removeEventListener("notice", show);
  }, []);
  useEffect(() => {
    if (!notice || notice.failed) return;
    const timer = setTimeout(() => setNotice(undefined), 5_000);
    return () => clearTimeout(timer);
  }, [notice]);

  return (
    <div className="notices" role="status">
      {notice && (
        <div className={`notice ${notice.failed ? "bad" : "good"}`}>
          <Icon name={notice.failed ? "warning" : "check"} />
          <span>{notice.text}</span>
          <button
            type="button"
            className="icon-button"
            aria-label="Dismiss"
            onClick={() => setNotice(undefined)}
          >
            <Icon name="close" />
          </button>
        </div>
      )}
    </div>
  );
}
