// The build gives a stylesheet as text here, for the overlay's shadow root.
declare module "*.css" {
  const text: string;
  export default text;
}
