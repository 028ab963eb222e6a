import type { ReactNode } from "react";

const paths = {
  back: "m14 6-6 6 6 6",
  bolt: "M13 3 5 13.5h6L10.5 21 19 10.5h-6z",
  book: "M12 6.5C10 5 7 4.5 4 5v13c3-.5 6 0 8 1.5 2-1.5 5-2 8-1.5V5c-3-.5-6 0-8 1.5v13",
  chart: "M4 20h16M7 16v-5M12 16V5M17 16V9",
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "m6 6 12 12M18 6 6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  home: "M4 11l8-7 8 7v9h-5.5v-6h-5v6H4z",
  key: "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M11.2 12.3 19.5 4M16 7.5l3 3",
  leave: "M10 4H5v16h5M10 12h10m-4-4 4 4-4 4",
  link: "m9 15 6-6M11 6.5l1.5-1.5a4.6 4.6 0 0 1 6.5 6.5L17.5 13M13 17.5 11.5 19A4.6 4.6 0 0 1 5 12.5L6.5 11",
  plus: "M12 5v14M5 12h14",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M15.2 15.2 20 20",
  send: "M20 4 3.5 10.5l7 3 3 7zM10.5 13.5 20 4",
  switch: "m8 9 4-4 4 4M8 15l4 4 4-4",
  target: "M12 3.5a8.5 8.5 0 1 0 0 17 8.5 8.5 0 0 0 0-17M12 9a3 3 0 1 0 0 6 3 3 0 0 0 0-6",
  theme: "M20 14A8.3 8.3 0 1 1 10 4a7 7 0 0 0 10 10",
  warning: "M12 4 3 19.5h18zM12 10v4M12 16.8v.1",
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }): ReactNode {
  return (
    <svg className="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
