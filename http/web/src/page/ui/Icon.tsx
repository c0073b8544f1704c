// Strokes on a 24-unit grid.
const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18";
const PATHS = {
  back: "M15 5l-7 7 7 7",
  close: "M6 6l12 12M18 6L6 18",
  more: "M5 11.5v1M12 11.5v1M19 11.5v1",
  down: "M6 9l6 6 6-6",
  up: "M6 15l6-6 6 6",
  stop: "M8 8h8v8H8z",
  branch: "M7 3v18M17 5v3c0 5-10 3-10 9",
  alert: "M12 4l9 16H3zM12 10v4M12 17v.1",
  open: "M10 5H5v14h14v-5M14 4h6v6M20 4l-9 9",
  diff: "M12 4v9M7.5 8.5h9M7.5 19h9",
  pull: "M6 4v16M18 20V10a3 3 0 0 0-3-3h-4M13.5 4l-3 3 3 3",
  play: "M8 5l11 7-11 7z",
  note: `${RING}M12 11v5M12 8v.1`,
  send: "M12 19V5M6 11l6-6 6 6",
  share: "M8 9H5v12h14V9h-3M12 15V3M8.5 6L12 2.5 15.5 6",
  image: "M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 5M15.5 9v.1",
  terminal: "M4 5h16v14H4zM8 10l3 2.5-3 2.5M13 15h3",
  chat: "M4 5h16v11H10l-4 4v-4H4z",
  check: "M5 12.5l4.5 4.5L19 7.5",
  file: "M6 3h8l4 4v14H6zM9.5 12h5M9.5 16h5",
  folder: "M3 6h6l2 2.5h10V19H3z",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M15.5 15.5L20 20",
  plus: "M12 5v14M5 12h14",
  right: "M9 6l6 6-6 6",
  asking: `${RING}M9.6 9.6a2.4 2.4 0 1 1 3.6 2.1c-.8.5-1.2.9-1.2 1.6M12 16.4v.1`,
  done: `${RING}M8.3 12.3l2.6 2.6 4.8-5.2`,
  working: "M12 3a9 9 0 1 1-9 9",
  idle: RING,
  menu: "M4 7h16M4 12h16M4 17h16",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface ButtonProps {
  name: IconName;
  label: string;
  disabled?: boolean;
  onClick(): void;
}

export function IconButton({ name, label, disabled, onClick }: ButtonProps) {
  return (
    <button
      type="button"
      class="icon-button"
      aria-label={label}
      disabled={disabled}
      onClick={onClick}
    >
      <Icon name={name} />
    </button>
  );
}
