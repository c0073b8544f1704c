// How the overlay and the probe speak.
export const EVENTS = {
  locate: "crook:locate",
  located: "crook:located",
  capture: "crook:capture",
  logged: "crook:logged",
};
/** In sessionStorage while the person wants console errors kept. */
export const CAPTURE_KEY = "crook.capture";
